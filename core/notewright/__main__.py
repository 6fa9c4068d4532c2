from notewright.cli import main

main()
