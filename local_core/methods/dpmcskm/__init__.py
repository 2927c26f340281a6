"""DPMCSKM as published, written as the passes that its five jobs run."""
