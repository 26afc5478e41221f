Option Explicit
Option Private Module

' Starts Python through xlwings' DLL. xlwings' own VBA is not used, because it lets the active workbook,
' and a file beside it, choose the interpreter and the import path. Only the user's own settings do here.

#If Win64 Then
    Private Const DLL_NAME As String = "@dll_64"
    Private Declare PtrSafe Function XLPyDLLActivateAuto Lib "@dll_64" (ByRef result As Variant, ByVal commandLine As String, ByVal mode As Long) As Long
#Else
    Private Const DLL_NAME As String = "@dll_32"
    Private Declare PtrSafe Function XLPyDLLActivateAuto Lib "@dll_32" (ByRef result As Variant, ByVal commandLine As String, ByVal mode As Long) As Long
#End If
Private Declare PtrSafe Function LoadLibraryA Lib "kernel32" (ByVal fileName As String) As LongPtr

Private Const REMEDY As String = " Run: xlcalc addin doctor"

Private startCommand As String
Private failedAt As Date
Private failedWith As String

Public Function XlcalcCall(ByVal functionName As String, ByVal failure As Long, ByVal given As Variant) As Variant
    Dim values As Variant
    On Error GoTo failed
    values = XlcalcValues(given)
    ' No workbook is passed, so xlwings looks in none for code. The inner brackets pass by value.
    XlcalcCall = XlcalcWithErrors(Server().CallUDF("@udf_module", (functionName), (values)))
    Exit Function
failed:
    XlcalcCall = XlcalcFailed(failure, Err.Description)
End Function

Private Function Server() As Object
    Dim started As Variant, library As String
    ' A Python that cannot start is not tried again for each of a thousand cells.
    If Abs(Now - failedAt) < TimeSerial(0, 0, 10) Then Err.Raise 5, , failedWith
    If startCommand = "" Then
        ' Loaded by its full path first, so that Windows never searches the current folder for it.
        library = PathSetting("@dll_key") & "\" & DLL_NAME
        If LoadLibraryA(library) = 0 Then Err.Raise 5, , "Cannot load " & library & "." & REMEDY
        startCommand = """" & PathSetting("@interpreter_key") & """ " & @serve
    End If
    If XLPyDLLActivateAuto(started, startCommand, 1) <> 0 Then
        failedAt = Now
        failedWith = "Python did not start." & REMEDY & vbLf & started
        Err.Raise 5, , failedWith
    End If
    Set Server = started
End Function

Private Function PathSetting(ByVal key As String) As String
    Dim found As String
    found = GetSetting("@application", "@section", key)
    ' Anything but a full path would be looked for in the current folder, which may be a workbook's.
    If Mid$(found, 2, 2) <> ":\" And Left$(found, 2) <> "\\" Then Err.Raise 5, , "The add-in's setting " & key & " is not a full path." & REMEDY
    PathSetting = found
End Function
