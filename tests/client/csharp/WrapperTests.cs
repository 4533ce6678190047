// Tests of the wrapper, which test_csharp.py runs on .NET and on Mono. The argument is the sample
// circuit's shipping file.
using System;
using System.IO;
using System.Linq;
using System.Reflection;
using Trackd;

static class WrapperTests {
  static byte[] file;

  static int Main(string[] args) {
    file = File.ReadAllBytes(args[0]);
    foreach (MethodInfo test in typeof(WrapperTests).GetMethods().Where(one => one.IsStatic)) {
      using (Track track = Track.Load(file)) test.Invoke(null, new object[] { track });
      Console.WriteLine($"passed {test.Name}");
    }
    return 0;
  }

  static void Expect(bool holds, object what = null) {
    if (!holds) throw new Exception($"it does not hold: {what}");
  }

  static T Thrown<T>(Action action) where T : Exception {
    try {
      action();
    } catch (T error) {
      return error;
    }
    throw new Exception($"no {typeof(T).Name} was thrown");
  }

  // Racers that move where their wheels point.
  sealed class Field : IDisposable {
    public readonly Drive Drive;
    public Vec3[] Positions, Forwards;
    public double[] Speeds;
    public double TimeS;
    public readonly CarError[] Errors = new CarError[2];
    public readonly double[] Brake;
    readonly ulong[] ids;
    readonly double[] wheel, throttle;

    public Field(Track track, int count) {
      Drive = new Drive(track);
      Drive.SetBodyKinds(new[] { new BodyKind { Behaviour = BodyBehaviour.Racing } });
      Spot[] grid = track.Grid(count);
      ids = grid.Select((_, i) => (ulong)i + 1).ToArray();
      Positions = grid.Select(spot => spot.Pose.Position).ToArray();
      Forwards = grid.Select(spot => spot.Forward).ToArray();
      (Speeds, wheel, throttle, Brake) = (new double[count], new double[count], new double[count], new double[count]);
    }

    public void Dispose() => Drive.Dispose();

    public int Tick() => Drive.Tick(
        new Batch { TimeS = TimeS, Ids = ids, Positions = Positions, Forwards = Forwards,
                    SpeedsMps = Speeds, Outputs = Outputs.Race },
        new Answers { WheelAngleRad = wheel, Throttle = throttle, Brake = Brake, Errors = Errors });

    public void Run(int ticks) {
      for (int tick = 0; tick < ticks; ++tick, TimeS += 0.02) {
        Expect(Tick() == 0);
        for (int i = 0; i < ids.Length; ++i) {
          Speeds[i] = Math.Max(0, Speeds[i] + 0.02 * (5 * throttle[i] - 14 * Brake[i]));
          double heading = Math.Atan2(Forwards[i].X, Forwards[i].Z) + 0.02 * Speeds[i] * Math.Tan(wheel[i]) / 2.7;
          Forwards[i] = new Vec3(Math.Sin(heading), 0, Math.Cos(heading));
          Positions[i] += Forwards[i] * (0.02 * Speeds[i]);
        }
      }
    }
  }

  static double SlowestMps(Track track) => track.Line().Min(point => point.TargetSpeedMps);

  public static void ListsWhatATrackHolds(Track track) {
    TrackPath main = track.Paths()[0];
    TrackInterface[] interfaces = track.Interfaces();
    Expect(main.Closed && main.Name == "main" && main.SpeedLimitMps == null, main.Name);
    Expect(main.LengthM == track.Info.LengthM && interfaces.Length == main.InterfaceCount);
    Expect(interfaces.All(one => Math.Abs((one.RightWall - one.LeftWall).Length - one.WidthM) < 1e-9));
    Expect(track.Line(spacingM: 1).Length > main.LengthM);
    Expect(track.Vehicles().Any(one => one.Name == "kart" && one.Preset && one.LengthM < 3));
    Expect(track.ChooseRoute(1, branchChance: 0).Length == 0);
    Expect(Math.Abs(track.PoseAt(new Place { StationM = 100 }).StationM - 100) < 1e-6);
    Expect(Math.Abs(track.Respawn(interfaces[9].LeftWall).StationM - interfaces[9].StationM) < 5);
  }

  public static void TakesLiveChanges(Track track) {
    double dryMps = SlowestMps(track);
    track.SetWeather(0.5);
    Expect(SlowestMps(track) < 0.8 * dryMps && track.Info.WeatherGrip == 0.5);
    track.SetWeather(1);
    TrackInterface first = track.Interfaces()[0];
    ulong id = track.PutZone(new Zone { Name = "Öl", Grip = 0.3, FirstInterfaceId = first.Id, LastInterfaceId = first.Id });
    Expect(track.Zones().Single(zone => zone.Id == id).Name == "Öl" && SlowestMps(track) < 0.7 * dryMps);
    track.DeleteZone(id);
    Expect(SlowestMps(track) == dryMps);
    track.PutVehicle(new Vehicle { Name = "slow", TopSpeedMps = 5 }, "kart");
    Expect(track.Line(vehicle: "slow").Max(point => point.TargetSpeedMps) <= 5);
    track.SetPose(new Pose3 { Position = new Vec3(0, 7, 0) });
    Expect(Math.Abs(track.Interfaces()[0].Pose.Position.Y - first.Pose.Position.Y - 7) < 1e-9);
  }

  public static void AnErrorNamesItsCauseAndTheHandleStillWorks(Track track) {
    Expect(Thrown<TrackdException>(() => Track.Load(file.AsSpan(0, file.Length / 2))).Code == Code.InvalidArgument);
    Expect(Thrown<TrackdException>(() => Track.Load(file, "maya")).Message.Contains("maya"));
    Expect(Thrown<TrackdException>(() => track.Grid(2, "tank")).Reason == "UNKNOWN_VEHICLE");
    Thrown<ArgumentException>(() => _ = new Zone { Name = new string('x', 200) });
    using var field = new Field(track, 3);
    Thrown<TrackdException>(() => field.Drive.Tick(new Batch { Positions = field.Positions }, new Answers { StationM = new double[2] }));
    Vec3 kept = field.Positions[1];
    field.Positions[1].X = double.NaN;
    Expect(field.Tick() == 1 && field.Errors[0].Index == 1 && field.Brake[1] == 1);
    Expect(field.Errors[0].Message.Contains("position"), field.Errors[0].Message);
    field.Positions[1] = kept;
    field.Run(100);
    Expect(field.Speeds.All(speed => speed > 1));
  }

  public static void ADriveOutlivesItsTrackAndADisposedOneThrows(Track track) {
    var field = new Field(track, 2);
    track.Dispose();
    field.Run(10);
    Thrown<ObjectDisposedException>(() => track.Paths());
    field.Dispose();
    field.Dispose();
    Thrown<ObjectDisposedException>(() => field.Tick());
    Thrown<ObjectDisposedException>(() => field.Drive.Forget(new ulong[1]));
  }

  public static void ARestoredDriveGoesOnBitForBit(Track track) {
    using var field = new Field(track, 6);
    field.Run(300);
    byte[] buffer = null;
    byte[] saved = field.Drive.Save(ref buffer).ToArray();
    var then = (field.Positions.ToArray(), field.Forwards.ToArray(), field.Speeds.ToArray(), field.TimeS);
    field.Run(300);
    Vec3[] first = field.Positions;
    (field.Positions, field.Forwards, field.Speeds, field.TimeS) = then;
    field.Drive.Restore(saved);
    field.Run(300);
    Expect(field.Positions.SequenceEqual(first) && field.Speeds.Max() > 10);
  }

  public static void AHeldCarStandsAndTheStandingsShowIt(Track track) {
    using var field = new Field(track, 2);
    field.Run(1);
    field.Drive.Hold(new ulong[] { 1 }, true);
    field.Run(400);
    var standings = new Standing[1];
    Expect(field.Drive.Standings(standings) == 2 && standings[0].CarId == 2 && field.Speeds[0] == 0);
    Expect(field.Drive.SectorTimes(2).Length == 3);
  }

  public static void ATickMakesNoGarbage(Track track) {
    using var field = new Field(track, 8);
    var drivers = new[] { new Driver { Vehicle = "gt", Skill = 0.9 } };
    var colliders = new[] { new BodyCollider { SphereRadiusM = 1 } };
    var bodies = new[] { new Body { Id = 100, Colliders = colliders, Obstacle = true } };
    var standings = new Standing[8];
    byte[] buffer = new byte[1 << 20];
    long before = 0;
    for (int round = 0; round < 200; ++round) {
      if (round == 100) before = GC.GetAllocatedBytesForCurrentThread();
      field.Drive.SetDrivers(drivers);
      field.Drive.UpdateBodies(bodies);
      field.Run(1);
      field.Drive.Standings(standings);
      field.Drive.Restore(field.Drive.Save(ref buffer));
    }
    long after = GC.GetAllocatedBytesForCurrentThread();
    Expect(after == before, after - before);
    // The count does see garbage.
    Expect(track.Paths().Length > 0 && GC.GetAllocatedBytesForCurrentThread() > after);
  }
}
