// api_call WARPT COMMAND [ARGUMENT...] prints the seconds that one call of the C++ API takes.

#include <chrono>
#include <exception>
#include <functional>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>

#include "warpt/warpt.h"

int main(int count, char** values) try {
  using namespace warpt::api;
  if (count < 3) throw std::runtime_error("name the program and the command");
  const std::map<std::string, std::function<void(const Arguments&, const Options&)>> calls{
      {"list", list},
      {"check", check},
      {"benchmark", benchmark},
      {"stress", stress},
      {"validate", validate}};
  const auto start = std::chrono::steady_clock::now();
  calls.at(values[2])({values + 3, values + count}, {.program = values[1]});
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "api_call: " << error.what() << '\n';
  return 1;
}
