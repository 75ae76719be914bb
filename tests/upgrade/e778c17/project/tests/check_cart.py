print("The total is off by one cent.")
raise SystemExit(1)
