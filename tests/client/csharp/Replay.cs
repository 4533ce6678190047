// Gives the wrapper the inputs of a race that a server ran, and fails unless the answers have the
// server's bits. The argument is the recording. test_csharp.py writes the class Columns.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;
using Trackd;

static class Replay {
  static Track track;
  static Drive drive;
  static readonly Driver[] drivers = new Driver[8];
  static readonly BodyKind[] kinds = new BodyKind[8];
  static readonly List<Record> next = new List<Record>();
  static readonly byte[][] states = new byte[8][];
  static long ticks, compared;

  static void Main(string[] args) {
    foreach (Record record in Record.ReadAll(args[0])) Play(record);
    Console.WriteLine($"{ticks} ticks, {compared} bytes");
  }

  static void Same<T>(string name, ReadOnlySpan<T> ours, ReadOnlySpan<byte> theirs) where T : struct {
    if (!MemoryMarshal.AsBytes(ours).SequenceEqual(theirs)) throw new Exception($"tick {ticks}: {name} differs");
    compared += theirs.Length;
  }

  static void Play(Record record) {
    Span<double> n = record.As<double>();
    switch (record.Name) {
      case "track":
        track = Track.Load(record.Bytes);
        drive = new Drive(track);
        break;
      case "grid":
        Same<Pose3>("grid", track.Grid(8).Select(spot => spot.Pose).ToArray(), record.Bytes);
        break;
      case "respawn":
        Same<Pose3>("respawn", new[] { track.Respawn(new Vec3(n[0], n[1], n[2])).Pose }, record.Bytes.AsSpan(24));
        break;
      case "poses":
        for (int i = 0; i < n.Length; i += 9) {
          Spot spot = track.PoseAt(new Place { StationM = n[i], LateralM = n[i + 1] });
          Same<Pose3>("poses", new[] { spot.Pose }, record.Bytes.AsSpan(8 * (i + 2), 56));
        }
        break;
      case "set_weather":
        track.SetWeather(n[0]);
        break;
      case "hold" or "release":
        drive.Hold(record.As<ulong>(), record.Name == "hold");
        break;
      case "obstacle":
        drive.UpdateBodies(new[] { new Body {
          Id = (ulong)n[0], Obstacle = true, Pose = new Pose3 { Position = new Vec3(n[1], n[2], n[3]) },
          Colliders = new[] { new BodyCollider { SphereRadiusM = n[4] } } } });
        break;
      case "tick":
        Tick();
        break;
      case string name when name.StartsWith("drivers.") || name.StartsWith("kinds."):
        Enter(record);
        break;
      default:
        next.Add(record);
        break;
    }
  }

  static void Enter(Record record) {
    Span<double> n = record.As<double>();
    int count = record.Name.StartsWith("kinds.") ? record.As<int>().Length : n.Length;
    for (int i = 0; i < count; ++i) {
      switch (record.Name) {
        case "drivers.skill": drivers[i].Skill = n[i]; break;
        case "drivers.style.aggression": drivers[i].Aggression = n[i]; break;
        case "drivers.style.consistency": drivers[i].Consistency = n[i]; break;
        case "drivers.style.mistakes_per_lap": drivers[i].MistakesPerLap = n[i]; break;
        case "drivers.style.seed": drivers[i].Seed = record.As<ulong>()[i]; break;
        case "kinds.behaviour": kinds[i].Behaviour = record.As<BodyBehaviour>()[i]; break;
        case "kinds.trailers": kinds[i].Trailers = record.As<uint>()[i]; break;
        default: throw new Exception($"{record.Name} is not known");
      }
    }
    if (record.Name.StartsWith("kinds.")) drive.SetBodyKinds(kinds.AsSpan(0, count));
    else drive.SetDrivers(drivers.AsSpan(0, count));
  }

  static void Tick() {
    var batch = new Batch();
    var answers = new Answers { Errors = new CarError[8] };
    var results = new List<(Record ours, Record theirs)>();
    string frame = "unity";
    foreach (Record record in next) {
      Span<double> n = record.As<double>();
      switch (record.Name) {
        case "batch.time_s": batch.TimeS = n[0]; break;
        case "batch.no_learning": batch.NoLearning = record.Bytes[0] != 0; break;
        case "batch.preview.length_m": batch.PreviewLengthM = n[0]; break;
        case "batch.preview.count": batch.PreviewCount = record.As<uint>()[0]; break;
        case "batch.straight_within_rad": batch.StraightWithinRad = n[0]; break;
        case "batch.frame": frame = Encoding.ASCII.GetString(record.Bytes); break;
        case "batch.outputs":
          foreach (int output in record.As<int>()) batch.Outputs |= (Outputs)(1 << output);
          break;
        case "pit_call":
          batch.PitCalls = new[] { new PitCall { CarId = (ulong)n[0], BoxZoneId = (ulong)n[1], WaitS = n[2] } };
          break;
        case "answers.learned": answers.Learned = new Vehicle[8]; break;
        case "batch.states": batch.States = states; break;
        case "answers.states": answers.States = states; break;
        case "answers.errors": break;
        case string name when name.StartsWith("batch."): Columns.Set(ref batch, record); break;
        default:
          results.Add((new Record { Name = record.Name, Bytes = new byte[record.Bytes.Length] }, record));
          Columns.Set(ref answers, results.Last().ours);
          break;
      }
    }
    track.SetFrame(frame);
    int failed = drive.Tick(batch, answers);
    track.SetFrame("unity");
    foreach (var (ours, theirs) in results) Same<byte>(ours.Name, ours.Bytes, theirs.Bytes);
    Same<uint>("errors", answers.Errors.Slice(0, failed).ToArray().Select(error => error.Index).ToArray(),
               next.Find(record => record.Name == "answers.errors")?.Bytes);
    Same<double>("learned", answers.Learned.ToArray().SelectMany(car => new[] { car.LateralGripMps2, car.DelayS }).ToArray(),
                 next.Find(record => record.Name == "answers.learned")?.Bytes);
    Same<byte>("states", answers.States.ToArray().SelectMany(state => state).ToArray(),
               next.Find(record => record.Name == "answers.states")?.Bytes);
    next.Clear();
    ++ticks;
  }
}
