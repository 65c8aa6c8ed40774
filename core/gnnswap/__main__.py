from gnnswap.cli.main import main

main()
