from lessonflow.cli import main

main()
