from sqlnorm.cli import main

main()
