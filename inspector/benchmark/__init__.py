"""How fast this machine inspects, and how that compares with the papers' method."""
