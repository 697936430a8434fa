---
# Also when its last device has left Nova, whose settings must then let go of it.
__register_configures_nova: "{{ compute_node_uses_nova or compute_node_has_our_providers }}"
