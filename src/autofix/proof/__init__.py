"""The gates, the verdict and the reports. Takes commits and a lab; knows no agent, job or forge."""
