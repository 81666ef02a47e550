"""What a panel should be: the template, its importers and the library."""
