# A program that runs on one of its customer's computers at a time. They sign in with the browser.
# Usage: LEASEHOLD_URL=… CLIENT_ID=… python3 darkroom.py [--take-over]
import json, os, queue, socket, subprocess, sys, threading, time

helper = subprocess.Popen(
    ["leasehold-client", "seat", "--url", os.environ["LEASEHOLD_URL"], "--client-id", os.environ["CLIENT_ID"],
     "--device-name", socket.gethostname(), "--built-at", "2027-01-04"],
    stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
answers = queue.Queue()

def read_answers():
    for line in helper.stdout:
        answers.put(json.loads(line))
    answers.put({"error": "helper_gone", "detail": "The licence helper has ended."})

def ask(do, timeout=10, allow=None, **fields):
    try:
        os.write(helper.stdin.fileno(), (json.dumps({"do": do, **fields}) + "\n").encode())
        answer = answers.get(timeout=timeout)
    except (OSError, queue.Empty):
        helper.kill()  # A late answer must never be taken for that of a later request.
        sys.exit("The licence helper does not answer.")
    if answer.get("error") not in (None, allow):
        sys.exit(f"{answer.get('detail', '')} ({answer['error']})")
    return answer

def stopwatch():
    """Counts milliseconds by whichever clock has counted more: the monotonic one may stand still during sleep."""
    monotonic, wall = time.monotonic(), time.time()
    return lambda: 1000 * max(time.monotonic() - monotonic, time.time() - wall)

threading.Thread(target=read_answers, daemon=True).start()
ask("sign_in", timeout=None)
while "error" in ask("hold", timeout=None, allow="no_license", take_over="--take-over" in sys.argv):
    if "error" in ask("activate", timeout=None, allow="code_not_found", code=input("Activation code: ") or "-"):
        print("That code is not known.")

photo, state = 0, None
while True:
    elapsed_ms = stopwatch()  # It starts before the question.
    permit = ask("may_work")
    while elapsed_ms() < permit["work_ms"]:
        photo += 1
        print(f"Developing photo {photo}", flush=True)
        time.sleep(0.1)
    if permit["work_ms"] == 0:
        ask("stopped")
        if permit["state"] == "ended":
            sys.exit(f"The seat has ended. ({permit['problem']['error']})")
        if permit["state"] != state:
            print(f"The seat is {permit['state']}.", flush=True)
        time.sleep(0.1)
    state = permit["state"]
