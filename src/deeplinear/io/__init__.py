"""Reading tables and DATA arguments, and writing files whole or not at all."""
