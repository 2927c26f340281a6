"""What a folder of results records, so that later commands can go on from it."""
