"""From evidence to a standing: the gate, promotion and the registry."""
