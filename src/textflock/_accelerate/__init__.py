"""Our code behind other libraries' names. It imports none of them until the program does."""
