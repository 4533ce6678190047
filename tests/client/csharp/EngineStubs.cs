// The few declarations of Unity and Godot that the components and the guides use. They let a test
// compile that code against the wrapper. They do nothing, and prove nothing about either engine.
using System;

namespace UnityEngine {

public class Object {}
public class Component : Object { public T GetComponent<T>() => default; }
public class MonoBehaviour : Component {}
public class TextAsset : Object { public byte[] bytes => null; }
public class RequireComponent : Attribute { public RequireComponent(Type type) {} }
public class TooltipAttribute : Attribute { public TooltipAttribute(string text) {} }
public class RangeAttribute : Attribute { public RangeAttribute(float least, float most) {} }

public struct Vector3 {
  public float x, y, z;
  public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);
  public static Vector3 zero => default;
  public static Vector3 up => default;
  public static Vector3 forward => default;
  public static float Dot(Vector3 a, Vector3 b) => 0;
  public static Vector3 operator +(Vector3 a, Vector3 b) => default;
  public static Vector3 operator *(float k, Vector3 a) => default;
}

public struct Quaternion {
  public static Quaternion LookRotation(Vector3 forward, Vector3 upwards) => default;
  public static Vector3 operator *(Quaternion rotation, Vector3 point) => default;
}

public struct Color {
  public static Color white => default;
  public static Color red => default;
  public static Color green => default;
  public static Color Lerp(Color a, Color b, float t) => default;
}

public class Rigidbody : Component {
  public Vector3 position, velocity, angularVelocity;
  public Quaternion rotation;
  public Vector3 GetPointVelocity(Vector3 worldPoint) => default;
}

public class WheelCollider : Component {
  public float steerAngle, motorTorque, brakeTorque, radius;
  public float rpm => 0;
}

public static class Mathf { public const float PI = 3.1415927f, Rad2Deg = 57.29578f; }
public static class Time { public static double fixedTimeAsDouble => 0; }
public static class Debug { public static void LogError(object message, Object context) {} }

public static class Gizmos {
  public static Color color;
  public static void DrawLine(Vector3 from, Vector3 to) {}
}

}

namespace Godot {

public class ExportAttribute : Attribute {}

public struct Vector3 {
  public float X, Y, Z;
  public Vector3(float x, float y, float z) => (X, Y, Z) = (x, y, z);
  public static Vector3 Zero => default;
  public float Dot(Vector3 with) => 0;
}

public struct Basis {
  public Vector3 X, Y, Z;
  public static Basis LookingAt(Vector3 target, Vector3? up = null, bool useModelFront = false) => default;
}

public struct Transform3D { public Transform3D(Basis basis, Vector3 origin) {} }
public static class FileAccess { public static byte[] GetFileAsBytes(string path) => null; }

public class VehicleBody3D {
  public Vector3 GlobalPosition, LinearVelocity, AngularVelocity;
  public Basis GlobalBasis;
  public Transform3D GlobalTransform;
  public float Steering, EngineForce, Brake;
  public virtual void _Ready() {}
  public virtual void _PhysicsProcess(double delta) {}
  public virtual void _ExitTree() {}
}

}
