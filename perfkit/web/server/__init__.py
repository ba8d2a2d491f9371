"""What one running server holds and guards, for all its sessions."""
