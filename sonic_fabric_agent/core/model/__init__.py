"""What a fabric is made of."""
