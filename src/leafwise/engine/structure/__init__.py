"""How a table's rows depend on one another: repeated entities, duplicates and time."""
