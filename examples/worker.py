"""A Tickgate worker in Python's standard library. It does one task at a time.

    export TICKGATE_KEY=$(tickgate keys create python --role worker --app shop)
    python3 examples/worker.py &
    tickgate enqueue shop/count-words '{"text": "to be or not to be"}' --wait
"""

import http.client
import json
import math
import os
import signal
import socket
import sys
import threading
import time
import traceback
import urllib.error
import urllib.request
import uuid
from collections import Counter
from decimal import Decimal

APP = "shop"
URL = os.environ.get("TICKGATE_URL", "http://127.0.0.1:4000").rstrip("/").removesuffix("/graphql") + "/graphql"
KEY = os.environ.get("TICKGATE_KEY", "").strip() or sys.exit("Set TICKGATE_KEY to a key with the WORKER role.")


def count_words(payload, log):
    words = payload["text"].split()
    log(f"Counting {len(words)} words")
    return Counter(words)


HANDLERS = {"count-words": count_words}


def read_int(text):
    """Python refuses to convert a number of over 4,300 digits, so that comes as text."""
    return int(text) if len(text) <= 4300 else text


def read_float(text):
    """A number that a float would change, such as 1e400, comes as text."""
    number = float(text)
    return number if 0 < abs(number) < math.inf and Decimal(repr(number)) == Decimal(text) else text


def call(query, **variables):
    """Returns the value of the one field. Every call here is safe to repeat, so an outage is waited out."""
    body = json.dumps({"query": query, "variables": variables}).encode()
    request = urllib.request.Request(URL, body, {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"})
    while True:
        try:
            with urllib.request.urlopen(request, timeout=30) as response:
                reply = json.load(response, parse_int=read_int, parse_float=read_float)
        except (OSError, http.client.HTTPException) as error:
            if isinstance(error, urllib.error.HTTPError) and error.code < 500:
                sys.exit(f"The gateway refused a call: {error.read().decode()}")
            reply = {"errors": [{"message": str(error), "extensions": {"code": "UNAVAILABLE"}}]}
        if "errors" not in reply:
            return next(iter(reply["data"].values()))
        if reply["errors"][0]["extensions"]["code"] != "UNAVAILABLE":
            sys.exit(f"The gateway refused a call: {reply['errors'][0]['message']}")
        print(f"Trying again: {reply['errors'][0]['message']}", file=sys.stderr)
        time.sleep(1)


def keep_lease(worker, token, seconds, done):
    """A thread cannot be stopped from outside, so a cancelled task runs on, and its report is ignored."""
    query = "mutation ($id: ID!, $token: String!) { heartbeat(workerId: $id, leases: [{ token: $token }]) { stop } }"
    while not done.wait(min(seconds / 3, 20)):
        call(query, id=worker, token=token)


def work(worker, lease):
    token, task, done, lines = lease["token"], lease["task"], threading.Event(), 0

    def log(message):
        nonlocal lines
        lines += 1
        entry = {"token": token, "sequence": lines, "message": str(message)}
        call("mutation ($entry: LogInput!) { appendLogs(entries: [$entry]) { appended } }", entry=entry)

    threading.Thread(target=keep_lease, args=(worker, token, task["job"]["leaseSeconds"], done), daemon=True).start()
    try:
        output = HANDLERS[task["job"]["handler"]](task["payload"], log)
        json.dumps(output, allow_nan=False)  # An output that is not JSON fails the task, not the worker.
        report = {"outcome": "SUCCEEDED", "output": output}
    except Exception as error:
        failure = {"code": type(error).__name__, "message": str(error), "stack": traceback.format_exc()}
        report = {"outcome": "FAILED", "error": failure}
    call("mutation ($it: TaskReport!) { reportTasks(reports: [$it]) { status } }", it={"token": token, **report})
    done.set()


def main():
    host, pid, jobs = socket.gethostname(), os.getpid(), [{"name": name} for name in HANDLERS]
    me = {"app": APP, "instance": f"{host}:{pid}", "host": host, "pid": pid, "jobs": jobs}
    worker = call("mutation ($me: WorkerInput!) { connectWorker(input: $me) { id } }", me=me)["id"]
    claim = """mutation ($id: ID!, $handlers: [String!], $key: String) {
      claimTasks(workerId: $id, handlers: $handlers, claimKey: $key, waitSeconds: 20) {
        leases { token task { payload job { handler leaseSeconds } } } } }"""
    try:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        print(f"Connected as {worker}", flush=True)
        while True:
            for lease in call(claim, id=worker, handlers=list(HANDLERS), key=str(uuid.uuid4()))["leases"]:
                work(worker, lease)
    except KeyboardInterrupt:
        # This hands back the task in hand, if any, for another worker to take at once.
        call("mutation ($id: ID!) { disconnectWorker(id: $id) { id } }", id=worker)


if __name__ == "__main__":
    main()
