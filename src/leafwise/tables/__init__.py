"""Read and write tables; column types and the schema."""
