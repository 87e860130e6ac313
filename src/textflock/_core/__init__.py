"""What every product needs: checks, execution, files and tokens."""
