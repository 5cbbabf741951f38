"""Question banks: tables, GIFT and Moodle XML, converted to records for a question node's `source`."""
