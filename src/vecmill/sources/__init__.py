"""What can be trained on. Each source turns one kind of data into sequences of tokens; source.py has the protocol."""
