"""Run with SONiC's Python packages: answers each line of config_db.json with what its YANG models have against it."""

import json
import sys
from contextlib import redirect_stdout

import sonic_yang


def objection(models, config):
    try:
        models.loadData(config)
        models.validate_data_tree()
    except sonic_yang.SonicYangException as error:
        return str(error)
    # The library only sets such tables aside, but `config reload` aborts on them.
    return f"No model for {', '.join(models.tablesWithOutYang)}" if models.tablesWithOutYang else None


answers = sys.stdout
with redirect_stdout(sys.stderr):
    models = sonic_yang.SonicYang(sys.argv[1], print_log_enabled=False)
    models.loadYangModel()
    for line in sys.stdin:
        print(json.dumps(objection(models, json.loads(line))), file=answers, flush=True)
