class LabError(Exception):
    """The lab could not do what was asked; the message is for a person."""
