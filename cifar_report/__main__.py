from cifar_report.cli import main

main()
