"""The jobs of the table: each operation on each input, with its peers."""
