"""`annlab app`: pages that write `annlab` commands, run them, and show what they leave."""
