"""The methods that DPMCSKM is compared with. They hold the corpus in one machine's memory."""
