"""CEL, the one expression language: in conditions, in computed values and between `{{ }}`."""
