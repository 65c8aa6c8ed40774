"""From what the user asked for to run specs: requests, study files and staged data."""
