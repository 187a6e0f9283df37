from vecmill.cli import main

main()
