"""Each kind of source, read to cells. Typing them comes later, and is the same for all."""
