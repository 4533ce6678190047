// Races eight cars for two laps, with no server. Its argument is a shipping file.
using System;
using System.IO;
using System.Linq;
using Trackd;

const int n = 8;
const double tickS = 1.0 / 60;
using Track track = Track.Load(File.ReadAllBytes(args[0]));
using Drive drive = new Drive(track);
Vehicle car = track.Vehicles().First(vehicle => vehicle.Name == "gt");
Spot[] grid = track.Grid(n, car.Name);
drive.SetDrivers(grid.Select((_, i) => new Driver { Skill = 0.79 + 0.03 * i }).ToArray());
drive.SetBodyKinds(new[] { new BodyKind { Behaviour = BodyBehaviour.Racing } });

ulong[] ids = grid.Select((_, i) => (ulong)i + 1).ToArray();
uint[] drivers = grid.Select((_, i) => (uint)i).ToArray(), laps = new uint[n];
Vec3[] positions = grid.Select(spot => spot.Pose.Position).ToArray();
Vec3[] forwards = grid.Select(spot => spot.Forward).ToArray();
double[] speeds = new double[n], wheel = new double[n], throttle = new double[n];
double[] brake = new double[n], heights = new double[n];
bool[] reverse = new bool[n];

for (double time = 0; laps.Min() < 2 && time < 3600; time += tickS) {
  drive.Tick(
      new Batch { TimeS = time, Ids = ids, DriverIndexes = drivers, Positions = positions,
                  Forwards = forwards, SpeedsMps = speeds, Outputs = Outputs.Race },
      new Answers { WheelAngleRad = wheel, Throttle = throttle, Brake = brake, Reverse = reverse,
                    Laps = laps, HeightM = heights });

  // Your physics goes here. These cars have tyres that never slip, and no reverse gear.
  for (int i = 0; i < n; ++i) {
    double engine = reverse[i] ? 0 : Math.Min(car.DriveMps2, car.PowerWPerKg / (speeds[i] + 1));
    double drag = car.DragPerM * speeds[i] * speeds[i];
    double push = throttle[i] * engine - brake[i] * car.BrakingMps2 - drag;
    speeds[i] = Math.Max(0, speeds[i] + push * tickS);
    double turn = speeds[i] * tickS * Math.Tan(wheel[i]) / car.WheelbaseM;
    double heading = Math.Atan2(forwards[i].X, forwards[i].Z) + turn;
    forwards[i] = new Vec3(Math.Sin(heading), 0, Math.Cos(heading));
    positions[i] += forwards[i] * (speeds[i] * tickS) - new Vec3(0, heights[i], 0);
  }
}

var standings = new Standing[n];
drive.Standings(standings);
foreach (Standing one in standings)
  Console.WriteLine($"{one.Place}. car {one.CarId}: {one.Laps} laps, best {one.BestLapS:F2} s");
