"""A stateful Redfish simulator. It shares no code with the collection."""
