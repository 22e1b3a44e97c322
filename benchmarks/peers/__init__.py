"""What other people would write or deploy in place of fitline."""
