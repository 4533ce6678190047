// The C# half of tests/bench/wrappers_bench.cc. It answers each line of FOLDER/commands with the
// nanoseconds that the recorded race took.
using System;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using Trackd;

const int cars = 1024;
string folder = args[0];
double[] rows = MemoryMarshal.Cast<byte, double>(File.ReadAllBytes($"{folder}/ticks").AsSpan()).ToArray();
using var saved = new BinaryReader(File.OpenRead($"{folder}/states"));
byte[][] states = Enumerable.Range(0, cars).Select(_ => saved.ReadBytes((int)saved.ReadInt64())).ToArray();
using Track track = Track.Load(File.ReadAllBytes($"{folder}/long.trackd"));
using Drive forSpeeds = new Drive(track), forControls = new Drive(track);

double Race(bool controls, double[] numbers) {
  for (int at = 0; at < rows.Length; at += 1 + 10 * cars) {
    Span<Vec3> triples = MemoryMarshal.Cast<double, Vec3>(rows.AsSpan(at + 1, 9 * cars));
    var batch = new Batch { Positions = triples.Slice(0, cars) };
    var answers = new Answers { StationM = numbers.AsSpan(0, cars), TargetSpeedMps = numbers.AsSpan(cars, cars) };
    if (controls) {
      batch.TimeS = rows[at];
      batch.Forwards = triples.Slice(cars, cars);
      batch.Velocities = triples.Slice(2 * cars);
      batch.YawRatesRps = rows.AsSpan(at + 1 + 9 * cars, cars);
      batch.States = at == 0 ? states : null;
      answers.WheelAngleRad = numbers.AsSpan(2 * cars, cars);
      answers.Throttle = numbers.AsSpan(3 * cars, cars);
      answers.Brake = numbers.AsSpan(4 * cars, cars);
    }
    (controls ? forControls : forSpeeds).Tick(batch, answers);
  }
  return numbers[0];
}

using var commands = new StreamReader($"{folder}/commands");
while (commands.ReadLine()?.Split(' ') is string[] words) {
  var numbers = new double[5 * cars];
  long started = Stopwatch.GetTimestamp();
  double sum = Race(words[0] == "controls", numbers);
  double ns = 1e9 * (Stopwatch.GetTimestamp() - started) / Stopwatch.Frequency;
  sum += numbers.Skip(cars).Sum();
  if (Math.Abs(sum / double.Parse(words[1], CultureInfo.InvariantCulture) - 1) > 1e-9)
    throw new Exception("the answers differ from the core's");
  Console.WriteLine((long)ns);
}
