"""Training on several processes, each of which is a rank."""
