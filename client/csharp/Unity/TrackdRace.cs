using System;
using System.Linq;
using UnityEngine;

namespace Trackd.Unity {

/// <summary>Puts cars on a track's grid and races them. It draws the track as gizmos.</summary>
public class TrackdRace : MonoBehaviour {
  [Tooltip("A shipping file from `trackctl export`, with a name that ends in .bytes.")]
  public TextAsset trackFile;
  [Tooltip("Pole position first.")]
  public TrackdCar[] cars = Array.Empty<TrackdCar>();

  /// <summary>These two are null until the race starts.</summary>
  public Track Track { get; private set; }
  public Drive Drive { get; private set; }

  ulong[] ids, hints;
  uint[] driverIndexes, places, laps;
  int[] kindIndexes;
  Vec3[] positions, forwards, ups, velocities;
  double[] speeds, yawRates, wheelSpeeds, wheelAngles, throttles, brakes;
  bool[] reverses;
  DriveMode[] modes;
  readonly CarError[] errors = new CarError[1];

  TextAsset drawnFile;
  TrackInterface[] drawnInterfaces;
  LinePoint[][] drawnLines;

  void Start() {
    Track = Track.Load(trackFile.bytes, "unity");
    Drive = new Drive(Track);
    Drive.SetDrivers(cars.Select(car => car.Driver).ToArray());
    Drive.SetBodyKinds(new[] {
      new BodyKind { Behaviour = BodyBehaviour.Racing },
      new BodyKind { Behaviour = BodyBehaviour.Player },
    });
    int n = cars.Length;
    ids = cars.Select((_, i) => (ulong)i + 1).ToArray();
    driverIndexes = cars.Select((_, i) => (uint)i).ToArray();
    kindIndexes = cars.Select(car => car.isPlayer ? 1 : 0).ToArray();
    (positions, forwards, ups, velocities) = (new Vec3[n], new Vec3[n], new Vec3[n], new Vec3[n]);
    (speeds, yawRates, wheelSpeeds) = (new double[n], new double[n], new double[4 * n]);
    (wheelAngles, throttles, brakes) = (new double[n], new double[n], new double[n]);
    (reverses, modes) = (new bool[n], new DriveMode[n]);
    (hints, places, laps) = (new ulong[n], new uint[n], new uint[n]);
    if (n == 0) return;
    Spot[] grid = Track.Grid(n, cars[0].vehicle);
    for (int i = 0; i < n; ++i) cars[i].Put(grid[i]);
  }

  void FixedUpdate() {
    if (Drive == null || cars.Length == 0) return;
    for (int i = 0; i < cars.Length; ++i) {
      Rigidbody body = cars[i].Body;
      Vector3 up = body.rotation * Vector3.up;
      positions[i] = body.position.ToTrackd();
      forwards[i] = (body.rotation * Vector3.forward).ToTrackd();
      ups[i] = up.ToTrackd();
      velocities[i] = body.GetPointVelocity(body.position).ToTrackd();
      speeds[i] = velocities[i].Length;
      yawRates[i] = Vector3.Dot(body.angularVelocity, up);
      cars[i].ReportWheels(wheelSpeeds.AsSpan(4 * i, 4));
    }
    int failed = Drive.Tick(
        new Batch {
          TimeS = Time.fixedTimeAsDouble, Ids = ids, DriverIndexes = driverIndexes,
          KindIndexes = kindIndexes, Positions = positions, Forwards = forwards, Ups = ups,
          Velocities = velocities, SpeedsMps = speeds, YawRatesRps = yawRates,
          WheelSpeedsMps = wheelSpeeds,
        },
        new Answers {
          WheelAngleRad = wheelAngles, Throttle = throttles, Brake = brakes, Reverse = reverses,
          DriveModes = modes, Hints = hints, RacePlaces = places, Laps = laps, Errors = errors,
        });
    if (failed > 0) Debug.LogError(errors[0].Message, cars[errors[0].Index]);
    for (int i = 0; i < cars.Length; ++i) {
      (cars[i].Place, cars[i].Laps) = (places[i], laps[i]);
      if (cars[i].isPlayer) continue;
      cars[i].Apply(wheelAngles[i], throttles[i], brakes[i], reverses[i]);
      if (modes[i] == DriveMode.NeedsRespawn)
        cars[i].Put(Track.Respawn(positions[i], hints[i], cars[i].Driver));
    }
  }

  void OnDestroy() {
    Drive?.Dispose();
    Track?.Dispose();
  }

  // The interfaces are white. The race line is green where it is fast, and red where it is slow.
  void OnDrawGizmos() {
    if (trackFile == null) return;
    if (drawnFile != trackFile || drawnLines == null) {
      using Track track = Track.Load(trackFile.bytes, "unity");
      drawnInterfaces = track.Paths().SelectMany(path => track.Interfaces(path.Id)).ToArray();
      drawnLines = track.Paths().Select(path => track.Line(path.Id)).ToArray();
      drawnFile = trackFile;
    }
    Gizmos.color = Color.white;
    foreach (TrackInterface one in drawnInterfaces)
      Gizmos.DrawLine(one.LeftWall.ToUnity(), one.RightWall.ToUnity());
    foreach (LinePoint[] line in drawnLines.Where(line => line.Length > 1)) {
      double topMps = line.Max(point => point.TargetSpeedMps);
      for (int i = 1; i < line.Length; ++i) {
        Gizmos.color = Color.Lerp(Color.red, Color.green, (float)(line[i].TargetSpeedMps / topMps));
        Gizmos.DrawLine(line[i - 1].Position.ToUnity(), line[i].Position.ToUnity());
      }
    }
  }
}

}
