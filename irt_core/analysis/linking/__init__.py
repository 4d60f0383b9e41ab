"""One fit put on another's scale, through their common items."""
