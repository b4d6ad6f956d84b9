"""The whole loop on a made-up set. Only the answers, the labels, the outside judges and the calendar are simulated."""
