"""Cards, which hold every physical assertion, and the checkers that apply them."""
