"""Every option is declared once, as a dataclass field with its type, default, limits and help.

The command's flags, `train`'s signature, scikit-learn's parameters and all checks are made from those fields.
"""
