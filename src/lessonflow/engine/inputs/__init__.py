"""What a waiting step asks for, and the validation of the user's answer."""
