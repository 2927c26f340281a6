"""The DPMCSKM paper's five jobs, run one at a time in a folder that keeps and shows what each wrote."""
