// A program for Linux or macOS that runs on one of its customer's computers at a time. They type a licence key.
// Usage: c++ -std=c++17 darkroom.cpp -o darkroom && LEASEHOLD_URL=… CLIENT_ID=… ./darkroom [--take-over]
#include <chrono>
#include <csignal>
#include <iostream>
#include <nlohmann/json.hpp>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>
using namespace std::chrono;
using nlohmann::json;

int ends[2];  // Ours, and the helper's.
pid_t helper;
[[noreturn]] void quit(const std::string &why) { std::cerr << why << '\n'; exit(1); }

json ask(const json &request, int timeout_ms = 10000) {
  std::string line = request.dump() + '\n', text;
  send(ends[0], line.data(), line.size(), MSG_NOSIGNAL);
  pollfd readable{ends[0], POLLIN, 0};
  for (char c = 0; c != '\n'; text += c) {
    if (poll(&readable, 1, timeout_ms) == 1 && read(ends[0], &c, 1) == 1) continue;
    kill(helper, SIGKILL);  // A late answer must never be taken for that of a later request.
    quit("The licence helper does not answer.");
  }
  json answer = json::parse(text);
  std::string error = answer.value("error", "");
  if (error == "" || error == "signed_out" || error == "no_license") return answer;  // A new key mends these two.
  quit(answer.value("detail", "") + " (" + error + ")");
}

int main(int argc, char **argv) {
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 || (helper = fork()) < 0) quit("The helper cannot be started.");
  close(ends[helper == 0 ? 0 : 1]);
  if (helper == 0) {
    for (int stream : {STDIN_FILENO, STDOUT_FILENO}) dup2(ends[1], stream);
    _exit(execlp("leasehold-client", "leasehold-client", "seat", "--url", getenv("LEASEHOLD_URL"),
                 "--client-id", getenv("CLIENT_ID"), "--built-at", "2027-01-04", nullptr));
  }
  json hold = {{"do", "hold"}, {"take_over", argc > 1 && std::string(argv[1]) == "--take-over"}};
  for (std::string key; ask(hold, -1).contains("error");) {
    std::cout << "Licence key: ";
    if (!std::getline(std::cin, key)) quit("There is no active licence.");
    ask({{"do", "sign_in_with_key"}, {"key", key}}, -1);
  }
  for (int photo = 0;;) {
    auto steady = steady_clock::now();  // Both are read before the question.
    auto wall = system_clock::now();    // The steady clock may stand still while the computer sleeps.
    json permit = ask({{"do", "may_work"}});
    milliseconds work(permit["work_ms"].get<int>());
    for (; steady_clock::now() - steady < work && system_clock::now() - wall < work; usleep(100000))
      std::cout << "Developing photo " << ++photo << std::endl;
    if (work > 0ms) continue;
    ask({{"do", "stopped"}});
    if (permit["state"] == "ended") quit("The seat has ended. (" + permit["problem"].value("error", "") + ")");
    std::cout << "The seat is " << permit.value("state", "") << '.' << std::endl;
    usleep(500000);
  }
}
