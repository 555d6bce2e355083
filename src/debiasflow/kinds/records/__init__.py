"""Tables of records, such as the vectors that a hosted model gave for people or documents."""
