using UnityEngine;

namespace Trackd.Unity {

/// <summary>
/// A WheelCollider car in a TrackdRace. Its transform is at the middle of its underside, and faces +Z.
/// </summary>
[RequireComponent(typeof(Rigidbody))]
public class TrackdCar : MonoBehaviour {
  [Tooltip("A preset, or a vehicle of the track. Its size must be this car's.")]
  public string vehicle = "gt";
  [Range(0.01f, 1)] public float skill = 1;
  [Range(0, 1)] public float aggression = 0.5f;
  [Tooltip("Your own script drives it, and the others race against it.")]
  public bool isPlayer;

  public WheelCollider frontLeft, frontRight, rearLeft, rearRight;
  [Tooltip("On each rear wheel at full throttle, in N m.")]
  public float motorTorque = 1200;
  [Tooltip("On each wheel at full brake, in N m.")]
  public float brakeTorque = 2500;

  /// <summary>In the race, from 1.</summary>
  public uint Place { get; internal set; }
  public uint Laps { get; internal set; }

  internal Rigidbody Body { get; private set; }
  internal Driver Driver => new Driver { Vehicle = vehicle, Skill = skill, Aggression = aggression };

  void Awake() => Body = GetComponent<Rigidbody>();

  internal void ReportWheels(System.Span<double> speedsMps) {
    static double TreadMps(WheelCollider wheel) => wheel.rpm * Mathf.PI / 30 * wheel.radius;
    speedsMps[0] = TreadMps(frontLeft);
    speedsMps[1] = TreadMps(frontRight);
    speedsMps[2] = TreadMps(rearLeft);
    speedsMps[3] = TreadMps(rearRight);
  }

  internal void Apply(double wheelAngleRad, double throttle, double brake, bool reverse) {
    frontLeft.steerAngle = frontRight.steerAngle = (float)wheelAngleRad * Mathf.Rad2Deg;
    rearLeft.motorTorque = rearRight.motorTorque = (float)(reverse ? -throttle : throttle) * motorTorque;
    frontLeft.brakeTorque = frontRight.brakeTorque = (float)brake * brakeTorque;
    rearLeft.brakeTorque = rearRight.brakeTorque = (float)brake * brakeTorque;
  }

  internal void Put(Spot spot) {
    Vector3 up = spot.Up.ToUnity();
    Body.position = spot.Pose.Position.ToUnity() + 0.1f * up;
    Body.rotation = Quaternion.LookRotation(spot.Forward.ToUnity(), up);
    Body.angularVelocity = Vector3.zero;
#if UNITY_6000_0_OR_NEWER
    Body.linearVelocity = Vector3.zero;
#else
    Body.velocity = Vector3.zero;
#endif
  }
}

public static class TrackdVectors {
  public static Vector3 ToUnity(this Vec3 v) => new Vector3((float)v.X, (float)v.Y, (float)v.Z);
  public static Vec3 ToTrackd(this Vector3 v) => new Vec3(v.x, v.y, v.z);
}

}
