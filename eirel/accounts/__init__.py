"""Users, their tokens and invitations, and the audit log."""
