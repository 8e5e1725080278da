"""The parts that every report is made of: text in two languages, units, tables and charts."""
